sinks:
  - name: archive
    queue: DEV.STREAM.QUEUE
    # Both bridges mount this folder, so the new leader carries the archive on.
    file: {dir: /archive}
