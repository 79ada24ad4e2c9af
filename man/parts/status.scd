0, or 125 with one line on standard error.
