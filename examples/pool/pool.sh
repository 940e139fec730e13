#!/bin/sh
# A manager, a submit node and two execute nodes on loopback. See README.md.
set -eu
here=$(cd "$(dirname "$0")" && pwd)

# on NODE COMMAND...: runs a command of Troupe's as on that machine.
on() {
  config=$pool/$1.conf
  shift
  TROUPE_CONFIG=$config $as_user "$troupe" "$@"
}

await() {
  tries=300
  until "$@" > /dev/null 2>&1; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || { cat "$pool"/*.console >&2; echo "Gave up waiting for: $*" >&2; exit 1; }
    sleep 0.1
  done
}

# start_node NAME SETTINGS [ARGUMENT...]
start_node() {
  name=$1
  printf 'LOCAL_DIR = %s\nNETWORK_INTERFACE = 127.0.0.1\n%b\n' "$pool/$name" "$2" > "$pool/$name.conf"
  shift 2
  on "$name" node "$@" < /dev/null > "$pool/$name.console" 2>&1 &
  await on "$name" nodes
}

has_machines() { [ "$(on submit status -af Name | grep -c '^slot1@')" -eq 2 ]; }

start() {
  start_node manager 'use ROLE : CentralManager\nCOLLECTOR_HOST = 127.0.0.1:0'
  start_node submit '' --join "$(on manager invite --roles SCHEDD 2> /dev/null)"
  code=$(on manager invite --roles STARTD --uses 2 2> /dev/null)
  for machine in east west; do
    start_node $machine "NUM_CPUS = 1\nSTARTD_NAME = $machine\nSide = \"$machine\"\nSTARTD_ATTRS = Side" --join "$code"
  done
  await has_machines
  on manager nodes
  echo
  on submit submit where.sub
  on submit wait -wait 60 where.log
  cat east.out west.out
}

stop() {
  for name in east west submit manager; do
    [ ! -S "$pool/$name/gateway.sock" ] || on "$name" stop > /dev/null 2>&1 || true
  done
  cd /
  rm -rf "$pool"
}

troupe=$(command -v troupe) || { echo "Put troupe on the PATH first." >&2; exit 1; }
troupe=$(realpath "$troupe")
case "${1:-}:$#" in
  :0 | start:1)
    pool=$(mktemp -d "${TMPDIR:-/tmp}/troupe-pool.XXXXXX")
    cp "$here/where.sub" "$pool"
    ;;
  stop:2)
    pool=$(realpath "$2")
    if [ ! -f "$pool/manager.conf" ] || [ ! -f "$pool/where.sub" ]; then
      echo "$2 holds no example pool." >&2
      exit 1
    fi
    ;;
  *) echo "Usage: $0 [start | stop FOLDER]" >&2; exit 2 ;;
esac

# A pool runs no job of root's, so root lends this one to nobody, with a copy of the program that they can read.
as_user=
if [ "$(id -u)" -eq 0 ]; then
  [ "${1:-}" = stop ] || { cp "$troupe" "$pool/troupe" && chown -R nobody "$pool"; }
  troupe=$pool/troupe
  as_user="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
fi

cd "$pool"
trap stop EXIT
trap 'exit 130' INT TERM
[ "${1:-}" = stop ] || start
if [ "${1:-}" = start ]; then
  trap - EXIT
  printf '\nThe pool goes on. To use it, and to stop it:\n  export TROUPE_CONFIG=%s\n  %s stop %s\n' \
    "$pool/submit.conf" "$0" "$pool"
fi
