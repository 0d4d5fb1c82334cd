# Makes the guest a node. KUBELET_PORT is the same inside and outside.
set -e
if [ "$1" != moved ]; then
	# runc cannot pivot away from the initial RAM disk itself, but can from a mount of it.
	mount --rbind / /mnt && cd /mnt && mount --move . / && exec chroot . sh /work/testdata/node.sh moved
fi
cd /work
hostname node1
ip addr add 10.0.2.15/24 dev eth0
ip link set eth0 up
ip route add default via 10.0.2.2
echo '127.0.0.1 localhost' >/etc/hosts
: >/etc/resolv.conf
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
mkdir -p /dev/shm /var/lib /var/log /etc/cni/net.d
/usr/bin/mkfs.ext4 -q -O ^has_journal /dev/vda
mount /dev/vda /var/lib
mount -t tmpfs run /run
mount -t tmpfs shm /dev/shm
mount --make-rshared /

cat >/etc/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}
END
# The state is where k3s has it, and no path of Lull's leads there.
socket=/run/k3s/containerd/containerd.sock
cat >containerd.toml <<END
version = 2
state = "/run/k3s/containerd"
grpc.address = "$socket"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/busybox:1"
cni.bin_dir = "/usr/bin"
END
containerd --config containerd.toml --log-level warn &
until [ -S $socket ]; do sleep 1; done
for image in *.tar; do ctr -a $socket -n k8s.io images import "$image" && rm "$image"; done

cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$socket
port: $KUBELET_PORT
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
makeIPTablesUtilChains: false
evictionHard: {memory.available: 10Mi}
END
# The API server reaches the kubelet by the node's name, at a port that QEMU passes on.
exec kubelet --config kubelet.yaml --kubeconfig kubeconfig --hostname-override localhost --node-ip 10.0.2.15
