"""The peer network's hub: its rules and its store. `servers/hub_server.py` puts HTTP in front."""
