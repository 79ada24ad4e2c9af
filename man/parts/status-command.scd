*125*
	fcvm itself failed, or the guest crashed. One line names the cause. For a guest
	that crashed or did not come up, its last console lines follow.

*126*, *127*
	The command cannot be run, as when its user or directory does not exist; or it was
	not found.

*128* + _N_
	Signal _N_ killed the command.

Any other status is the command's own.
