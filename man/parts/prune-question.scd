Before it deletes a VM or a volume, it lists what will go and asks. If standard input or standard error is not a
terminal, it fails instead and removes nothing, unless it has *-f*. It removes only what it has listed, and keeps
whatever has been started or used since.

It prints what it has removed, and the room that this has freed. A file that something else still links to is not
counted.
