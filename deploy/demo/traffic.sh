#!/bin/sh
# Puts an order on DEV.QUEUE.1 each second, and takes five off after every fifth,
# so that the console and the dashboard have something to show.
set -eu

messages="$BRIDGE_URL/api/v1/queues/DEV.QUEUE.1/messages"

# A failed call is printed and passed over, so that traffic resumes after a restart.
call() {
  curl --silent --show-error --fail --max-time 10 --output /dev/null --user "admin:$BRIDGE_PASSWORD" "$@" || true
}

order=0
while :; do
  order=$((order + 1))
  call "$messages" --json "{\"orderId\":$order,\"total\":$((order * 37 % 500 + 1))}"
  if [ $((order % 5)) -eq 0 ]; then
    for _ in 1 2 3 4 5; do call "$messages/next" --request DELETE; done
  fi
  sleep 1
done
