# Two clients each book one of ten seats.
environment:
  version: racy

setup:
  - {topic: Bookings, requests: true}
  - topic: Seats
  - {put: Seats/free, value: 10}
  - {start: service, command: [python3, seats.py, $version]}

run:
  - interleave:
      ann: &client
        - {request: Bookings, value: {client: $actor, wish: look}, reply: {$min: 1}, within: 1m}
        - {request: Bookings, value: {client: $actor, wish: book}, within: 1m}
      bob: *client

assess:
  - {expect: Seats/free, value: 8, within: 100ms}
