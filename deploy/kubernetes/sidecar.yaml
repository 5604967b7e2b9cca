# An application with the bridge as a native sidecar (Kubernetes 1.29 or later).
# Each pod has queues of its own: read docs/guide-sidecar.md before scaling down.
# Set the two images and the brokers, and create the secrets. ca.crt is the
# certificate's authority, for the application to trust.
#
#   kubectl create secret generic orders-bridge --from-file=mqAdminPassword --from-file=mqAppPassword
#   kubectl create secret generic orders-bridge-tls --from-file=tls.crt --from-file=tls.key --from-file=ca.crt
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-bridge
data:
  orders.mqsc: |
    DEFINE QLOCAL(ORDERS.REJECTED) MAXDEPTH(100000) REPLACE
    DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(1000000) REPLACE
    DEFINE QLOCAL(ORDERS) DEFPSIST(YES) MAXDEPTH(100000) PUT(ENABLED) +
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
# Gives each pod a name, as in orders-0.orders. It balances nothing, since a
# consumer must reach the pod that holds the message.
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  clusterIP: None
  # A pod whose application is down, or whose disk is full, still needs its consumers.
  publishNotReadyAddresses: true
  selector: {app: orders}
  ports:
    - {name: mq, port: 1414}
    - {name: metrics, port: 9157}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders
spec:
  serviceName: orders
  replicas: 3
  podManagementPolicy: Parallel
  # A removed pod's volume may still hold messages.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9157"
    spec:
      # The application stops first, and the bridge has what is left.
      terminationGracePeriodSeconds: 60
      enableServiceLinks: false
      securityContext: {fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
      initContainers:
        - name: bridge
          image: mqbridge:dev
          restartPolicy: Always
          env:
            - {name: MQ_QMGR_NAME, value: QM1}
            - {name: BRIDGE_CONFIG, value: /etc/mqm/bridge.yaml}
            - {name: BRIDGE_LOG_FORMAT, value: json}
            # If every producer and consumer is in the pod, remove these three, and
            # the application's settings for TLS.
            - {name: BRIDGE_TLS_CERT, value: /etc/tls/tls.crt}
            - {name: BRIDGE_TLS_KEY, value: /etc/tls/tls.key}
            - {name: BRIDGE_MQ_ADDR, value: "0.0.0.0:1414"}
          ports:
            - {name: mq, containerPort: 1414}
            - {name: metrics, containerPort: 9157}
          # Holds the application back until it can connect. Recovery may take ten minutes.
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
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: app
          image: your-application:1
          # Spring Boot's names for the MQ settings. Use your application's.
          env:
            - {name: IBM_MQ_CONNNAME, value: 127.0.0.1(1414)}
            - {name: IBM_MQ_QUEUEMANAGER, value: QM1}
            - {name: IBM_MQ_CHANNEL, value: APP.SVRCONN}
            - {name: IBM_MQ_USER, value: app}
            - name: IBM_MQ_PASSWORD
              valueFrom:
                secretKeyRef: {name: orders-bridge, key: mqAppPassword}
            - {name: IBM_MQ_SSLCIPHERSUITE, value: "*TLS12ORHIGHER"}
            - {name: IBM_MQ_SSLBUNDLE, value: mq}
            - {name: SPRING_SSL_BUNDLE_PEM_MQ_TRUSTSTORE_CERTIFICATE, value: "file:/etc/mq-ca/ca.crt"}
          volumeMounts:
            - {name: ca, mountPath: /etc/mq-ca, readOnly: true}
      volumes:
        - {name: config, configMap: {name: orders-bridge}}
        - {name: secrets, secret: {secretName: orders-bridge}}
        - {name: tls, secret: {secretName: orders-bridge-tls}}
        - {name: ca, secret: {secretName: orders-bridge-tls, items: [{key: ca.crt, path: ca.crt}]}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
