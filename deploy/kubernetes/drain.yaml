# Drains a queue of an existing queue manager to Kafka: see docs/remote-input.md.
# Set the image, the connection and the brokers, and create the secret:
#
#   kubectl create secret generic mq-login --from-file=password --from-file=ca.crt
apiVersion: v1
kind: ConfigMap
metadata:
  name: mq-drain
data:
  rejected.mqsc: |
    DEFINE QLOCAL(ORDERS.REJECTED) MAXDEPTH(100000) REPLACE
  bridge.yaml: |
    sinks:
      - name: orders
        queue: ORDERS.COPY
        from:
          connName: mq.example.com(1414)
          qmgr: QM1
          channel: APP.SVRCONN
          user: app
          passwordFile: /run/secrets/password
          # The authority of that queue manager's certificate. Its channel needs an SSLCIPH.
          tls: {caFile: /run/secrets/ca.crt}
        deadLetterQueue: ORDERS.REJECTED
        kafka:
          brokers: kafka:9092
          topic: orders
---
# Holds the dead letters, and the batch in doubt, which could otherwise repeat.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mq-drain
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mq-drain
spec:
  # The queue and the data folder each take one bridge at a time, so a rolling
  # update would wait for ever.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: mq-drain}
  template:
    metadata:
      labels: {app: mq-drain}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9157"
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: bridge
          image: mqbridge:dev
          env:
            - {name: BRIDGE_QMGR, value: DRAIN}
            - {name: BRIDGE_CONFIG, value: /etc/mqm/bridge.yaml}
            - {name: BRIDGE_LOG_FORMAT, value: json}
            - {name: BRIDGE_MQ_ADDR, value: "off"}
          ports:
            - {name: metrics, containerPort: 9157}
          # Recovery may take ten minutes.
          startupProbe:
            httpGet: {path: /startupz, port: metrics}
            periodSeconds: 1
            failureThreshold: 600
          # Ready means that a durable put would succeed, whatever the sinks' state.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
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
            - {name: config, mountPath: /etc/mqm, readOnly: true}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: mq-drain}}
        - {name: config, configMap: {name: mq-drain}}
        - {name: secrets, secret: {secretName: mq-login}}
        - {name: tmp, emptyDir: {}}
