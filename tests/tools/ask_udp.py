"""Usage: ask_udp.py ADDRESS PORT TEXT. Sends one datagram, and prints the reply."""

import socket
import sys

address, port, text = sys.argv[1:]
with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as udp:
    udp.settimeout(60)
    udp.connect((address, int(port)))
    udp.send(text.encode())
    print(udp.recv(65536).decode())
