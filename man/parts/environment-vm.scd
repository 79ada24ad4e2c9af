*fcvm-config*(5) has the variables that choose the store, the VMM, the network, the cache, the
confinement and the log. Of the caller's variables, the guest gets only the proxy's and those that
an option names.
