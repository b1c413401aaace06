"""How work is planned, spread over the cores, watched and cancelled."""
