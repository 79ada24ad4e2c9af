/* The socket on which the firewall reports the first packet of each connection. */
#pragma once

#define REPORTS_GROUP 1

/* Call in the VM's namespace. Returns a descriptor, or -1 if the kernel cannot report. */
int reports_open(void);
