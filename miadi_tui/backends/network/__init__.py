"""The peer network from a peer's side: the hub's client, identities, and the message log."""
