"""The HTTP server behind each stand-in service."""

import threading
from http.server import ThreadingHTTPServer


def serve(sandbox, handler, port):
    """Its URL. It logs nothing, and ends with the sandbox."""
    handler.log_message = lambda *_: None
    server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    server.handle_error = lambda *_: None  # a killed client hangs up
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    sandbox.cleanup.callback(server.server_close)
    sandbox.cleanup.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"
