# Alerts on the names that prometheus.yml.template gives. None of these breaks a job, and none fires for an
# application that has no RDMA card at all.
groups:
  - name: rdma-shuffle
    rules:
      - alert: RdmaShuffleDamagedBlock
        expr: rdma_shuffle_fallbackBytes{reason="verifyMismatch"} > 0
        labels: {severity: critical}
        annotations:
          summary: RDMA delivered wrong bytes to {{ $labels.application }}
          description: That executor now uses TCP. Its log names the peer. Check both cards and their firmware.

      - alert: RdmaShuffleExecutorsWithoutRdma
        expr: rdma_shuffle_executorsWithoutRdma > 0 and rdma_shuffle_executorsWithCard > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} executors of {{ $labels.application }} have no RDMA'
          description: The RDMA tab lists them first, each with its cause and fix.

      - alert: RdmaShuffleFallsBackToTcp
        expr: >-
          sum by (application, reason) (rate(rdma_shuffle_fallbackBytes{reason!~"modeOff|pushMerged"}[10m]))
          > on (application) group_left
          0.1 * sum by (application) (rate(rdma_shuffle_rdmaBytesRead[10m]) + rate(rdma_shuffle_tcpBytesRead[10m]))
          and on (application) rdma_shuffle_executorsWithCard > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the shuffle of {{ $labels.application }} uses TCP, for the reason {{ $labels.reason }}
          description: The RDMA tab gives the fix for that reason.

      - alert: RdmaShuffleMostlyPushed
        expr: rate(rdma_shuffle_pushedBytesRead[30m]) > 0.5 * rate(rdma_shuffle_rdmaBytesRead[30m])
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Most of the shuffle of {{ $labels.application }} is pushed, which costs the mappers CPU
          description: Under "Why push", the RDMA tab gives the memory settings that would have it read in place.
