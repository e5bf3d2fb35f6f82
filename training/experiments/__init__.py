"""`esc experiment`: the transfer between Word-in-Context and WSD."""
