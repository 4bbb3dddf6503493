# SPDX-License-Identifier: Apache-2.0
# Prometheus's alerts for the metrics of "leftmost status --prometheus".
groups:
  - name: leftmost
    rules:
      - alert: LeftmostAbsent
        expr: absent(leftmost_enabled)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No scheduler reports its metrics.
          description: Run "leftmost status" on each scheduler's host.

      - alert: LeftmostMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*leftmost.prom"} > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The metrics of {{ $labels.instance }} are old, so the other alerts are blind.
          description: Look at the job that writes {{ $labels.file }}.

      - alert: LeftmostOff
        expr: leftmost_enabled == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The stock scheduler decides on {{ $labels.instance }}.
          description: '"leftmost status" says why, and "leftmost on" switches back.'

      - alert: LeftmostReloadFailed
        expr: leftmost_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The last reload failed on {{ $labels.instance }}, and the old settings still hold.
          description: '"leftmost status" gives the file and the line. Mend it before the next restart.'

      - alert: LeftmostQueueClosed
        expr: leftmost_queue_state{state!="running"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.queue }} has been {{ $labels.state }} for an hour.'
          description: It admits no application until its state is set to running.

      - alert: LeftmostShortfall
        expr: leftmost_shortfall_ratio > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the cluster is owed to applications that do not hold it.'
          description: '"leftmost top" shows which queues are short. Preemption may be off.'

      - alert: LeftmostQueueUnderShare
        expr: >-
          leftmost_queue_used{resource="memory-mb"}
          < 0.5 * leftmost_queue_share{resource="memory-mb"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.queue }} holds under half of the memory that it is owed.'
          description: Ask "leftmost why" about one of its applications.

      - alert: LeftmostLongWait
        expr: leftmost_queue_longest_wait_seconds{queue!="root"} > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An application in {{ $labels.queue }} has waited {{ $value | humanizeDuration }} for a container.
          description: Ask "leftmost why" about it.

      - alert: LeftmostManyKills
        expr: >-
          rate(leftmost_preempted_total[15m])
          > 0.2 * sum without (locality) (rate(leftmost_grants_total[15m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: More than a fifth of the containers on {{ $labels.instance }} are preempted.
          description: Their work is lost. Consider longer timeouts, or a longer preempt.grace_ms.

      - alert: LeftmostNodesResting
        expr: leftmost_resting_nodes > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} nodes get little or no work, since their tasks keep failing.'
          description: '"leftmost status" says which, and why. Look at their disks and their logs.'

      - alert: LeftmostSlowHeartbeats
        expr: histogram_quantile(0.99, rate(leftmost_heartbeat_seconds_bucket[5m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One heartbeat in a hundred takes over {{ $value | humanizeDuration }} on {{ $labels.instance }}.
          description: See whether the host is short of CPU.

      - alert: LeftmostClientsDropped
        expr: increase(leftmost_dropped_clients_total[15m]) > 0
        labels: {severity: info}
        annotations:
          summary: Connections to the socket on {{ $labels.instance }} were refused or cut off.
          description: The scheduler's log names them.
