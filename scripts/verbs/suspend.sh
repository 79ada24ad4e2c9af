usage="Usage: fcvm suspend VM...
Save VMs to the disk, and free their memory. \`fcvm start\` resumes them."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl suspend
