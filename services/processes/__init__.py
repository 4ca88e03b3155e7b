"""The processes of a running service: starting them, keeping them alive, and their chores."""
