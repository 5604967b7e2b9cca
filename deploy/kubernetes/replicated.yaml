# One queue manager on two pods, replicated through an existing JetStream
# cluster: read docs/replication.md, above all before an update.
# Set the image and the brokers, and create the secrets. natsUrl holds the servers
# and the login, as in tls://bridge:PASSWORD@nats:4222, and natsCa their authority.
# The certificate should name qm1 and *.qm1-pods.
#
#   kubectl create secret generic qm1 --from-file=mqAdminPassword --from-file=mqAppPassword --from-file=natsUrl --from-file=natsCa
#   kubectl create secret tls qm1-tls --cert=tls.crt --key=tls.key
#
# Once the pods run, create the queue manager. Do it by hand and once: an init container
# would put an empty queue manager in the place of one whose stream is lost.
#
#   kubectl exec qm1-0 -- bridge cluster init
apiVersion: v1
kind: ConfigMap
metadata:
  name: qm1
data:
  orders.mqsc: |
    DEFINE QLOCAL(ORDERS.REJECTED) MAXDEPTH(100000) REPLACE
    DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(1000000) REPLACE
    DEFINE QLOCAL(ORDERS) DEFPSIST(YES) MAXDEPTH(100000) +
           STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP) REPLACE
    DEFINE CHANNEL(APP.SVRCONN) CHLTYPE(SVRCONN) REPLACE
  bridge.yaml: |
    sinks:
      - name: kafka
        queue: ORDERS.COPY
        deadLetterQueue: ORDERS.REJECTED
        kafka:
          brokers: kafka:9092
          topic: orders
---
# Names each pod, ready or not, for Prometheus and for a client's connection name
# list: qm1-0.qm1-pods(1414),qm1-1.qm1-pods(1414).
apiVersion: v1
kind: Service
metadata:
  name: qm1-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: qm1}
  ports:
    - {name: mq, port: 1414}
    - {name: http, port: 9080}
    - {name: metrics, port: 9157}
---
# Leads to the ready pod, which is the leader. On a full disk it leads nowhere, so
# consumers should use the pods' names.
apiVersion: v1
kind: Service
metadata:
  name: qm1
spec:
  selector: {app: qm1}
  ports:
    - {name: mq, port: 1414}
    - {name: http, port: 9080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: qm1
spec:
  serviceName: qm1-pods
  replicas: 2
  # A standby is never ready, and both defaults would wait for that for ever.
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: qm1}
  template:
    metadata:
      labels: {app: qm1}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9157"
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: qm1}
      containers:
        - name: bridge
          image: mqbridge:dev
          env:
            - {name: BRIDGE_QMGR, value: QM1}
            - {name: BRIDGE_NATS_URL_FILE, value: /run/secrets/natsUrl}
            - {name: BRIDGE_NATS_TLS_CA, value: /run/secrets/natsCa}
            - {name: BRIDGE_CONFIG, value: /etc/mqm/bridge.yaml}
            - {name: BRIDGE_LOG_FORMAT, value: json}
            - {name: BRIDGE_TLS_CERT, value: /etc/tls/tls.crt}
            - {name: BRIDGE_TLS_KEY, value: /etc/tls/tls.key}
            - {name: BRIDGE_MQ_ADDR, value: "0.0.0.0:1414"}
            - {name: BRIDGE_HTTP_ADDR, value: "0.0.0.0:9080"}
          ports:
            - {name: mq, containerPort: 1414}
            - {name: http, containerPort: 9080}
            - {name: metrics, containerPort: 9157}
          # This moves the service qm1 at a failover, so it runs every second.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 2
            failureThreshold: 2
          # This passes throughout a rebuild or a recovery, so no startup probe is needed.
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
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: qm1}}
        - {name: secrets, secret: {secretName: qm1}}
        - {name: tls, secret: {secretName: qm1-tls}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
