Results go to standard output, and messages and the question to standard error. The answer is read from standard input.
