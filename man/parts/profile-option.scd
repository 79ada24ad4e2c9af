*--boot-profile* _FILE_
	Draw a flame chart of the start, as SVG: the host's steps, the VMM's and, where there is an
	agent, the kernel's initcalls and the agent's steps. The VM uses the cache and does not add to it.
