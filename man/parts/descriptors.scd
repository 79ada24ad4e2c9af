Results go to standard output, and messages to standard error. Standard input is not read.
