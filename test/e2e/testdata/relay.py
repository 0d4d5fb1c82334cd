"""relay.py ask SOCKET COUNT | pass SOCKET NEXT | read SOCKET DEVICE: a client, a gateway and a server of direct reads."""
import mmap, os, socket, sys

role, address, what = sys.argv[1:]


def connect(path):
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(path)
    return lambda: peer.send(b"?") and peer.recv(1)


if role == "ask":
    ask = connect(address)
    for _ in range(int(what)):
        ask()
    sys.exit()
if role == "pass":
    serve = connect(what)
else:
    device, page = os.open(what, os.O_DIRECT), mmap.mmap(-1, 4096)
    serve = lambda: os.preadv(device, [page], 0)
listener = socket.create_server(address, family=socket.AF_UNIX)
while True:
    client, _ = listener.accept()
    while client.recv(1):
        serve()
        client.send(b"!")
