# Moves the messages of a stream queue on an existing queue manager to an archive
# every 15 minutes: see docs/recovery.md. Set the image and the connection, and
# create the secret:
#
#   kubectl create secret generic mq-login --from-file=password --from-file=ca.crt
apiVersion: v1
kind: ConfigMap
metadata:
  name: mq-archive
data:
  bridge.yaml: |
    sinks:
      - name: recovery
        queue: ORDERS.ARCHIVE
        from:
          connName: mq.example.com(1414)
          qmgr: QM1
          channel: APP.SVRCONN
          user: app
          passwordFile: /run/secrets/password
          # The authority of that queue manager's certificate. Its channel needs an SSLCIPH.
          tls: {caFile: /run/secrets/ca.crt}
        file: {dir: /archive}
---
# Tells the next run about a batch in doubt.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mq-archive-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mq-archive
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: mq-archive
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # What a failed run leaves stays on the queue for the next.
      backoffLimit: 0
      activeDeadlineSeconds: 780
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 60
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: {fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
          containers:
            - name: bridge
              image: mqbridge:dev
              args: [drain, --timeout, 10m]
              env:
                - {name: BRIDGE_QMGR, value: ARCHIVER}
                - {name: BRIDGE_CONFIG, value: /etc/bridge/bridge.yaml}
                - {name: BRIDGE_LOG_FORMAT, value: json}
                - {name: BRIDGE_MQ_ADDR, value: "off"}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              resources:
                requests: {cpu: 100m, memory: 256Mi}
                limits: {memory: 512Mi}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: archive, mountPath: /archive}
                - {name: config, mountPath: /etc/bridge, readOnly: true}
                - {name: secrets, mountPath: /run/secrets, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: mq-archive-data}}
            - {name: archive, persistentVolumeClaim: {claimName: mq-archive}}
            - {name: config, configMap: {name: mq-archive}}
            - {name: secrets, secret: {secretName: mq-login}}
            - {name: tmp, emptyDir: {}}
