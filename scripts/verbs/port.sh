usage="Usage: fcvm port VM [PORT[/PROTOCOL]]
Print where a VM's ports are published on the host, or where one of them is."

option() { return 1; }

parse "$@"
need_operands 1 2 'a VM, and perhaps a port'
hand_over fcvm-ctl port
