"""Long work that runs in the background, survives a crash, and can be cancelled."""
