Standard output and standard error are the command's, and the latter also has fcvm's messages.
Standard input is passed on only with *-i*. No other descriptor reaches the guest.
