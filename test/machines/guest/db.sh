set -e
. /work/functions.sh
hostname db1
mkdir -p /tmp/out "$PG_LIB"
ip addr add 10.0.0.2/24 dev eth0
ip link set eth0 up
mount /dev/vdb /mnt
chmod 700 /mnt/data
in_group service /usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/postgres -D /mnt/data
disk_off
await grep -q ready /mnt/data/postmaster.pid
mkfifo /tmp/done
in_group agent agent
read -r _ </tmp/done
hand_over
