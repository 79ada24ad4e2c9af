0, or 125 if it failed for any operand. Each failure has one line on standard error, and the other
operands are still dealt with.
