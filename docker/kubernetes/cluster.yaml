# Replicas over sharded PostgreSQL. docs/operations.md says how to make the three secrets.
# weft-postgres-0 is the coordinator, and the others are shards.
apiVersion: v1
kind: Service
metadata:
  name: weft-postgres
spec:
  clusterIP: None
  selector: {app: weft-postgres}
  ports: [{name: postgres, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weft-postgres
spec:
  serviceName: weft-postgres
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: weft-postgres}
  template:
    metadata:
      labels: {app: weft-postgres}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: postgres
          image: pgvector/pgvector:pg17
          args: [-c, shared_buffers=2GB, -c, max_connections=300]
          env:
            - {name: PGDATA, value: /data/postgres}
            - {name: POSTGRES_USER, value: weft}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: weft-postgres, key: password}
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, weft]
          resources:
            requests: {cpu: "2", memory: 8Gi}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
---
# Headless, so that a client given weft:50051 sees every replica and spreads its calls over them.
apiVersion: v1
kind: Service
metadata:
  name: weft
spec:
  clusterIP: None
  selector: {app: weft}
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weft
spec:
  replicas: 2
  selector:
    matchLabels: {app: weft}
  template:
    metadata:
      labels: {app: weft}
    spec:
      # Kubernetes would otherwise add WEFT_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: set-up
          image: weft
          imagePullPolicy: IfNotPresent
          command: [weftd, --set-up]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          env: &environment
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: weft-postgres, key: password}
            - name: WEFT_STORE
              value: postgresql://weft:$(PASSWORD)@weft-postgres-0.weft-postgres/weft
            - name: WEFT_SHARD
              value: >-
                postgresql://weft:$(PASSWORD)@weft-postgres-1.weft-postgres/weft
                postgresql://weft:$(PASSWORD)@weft-postgres-2.weft-postgres/weft
            - {name: WEFT_TOKEN_FILE, value: /secrets/token/token}
            - {name: WEFT_TLS_CERT, value: /secrets/tls/tls.crt}
            - {name: WEFT_TLS_KEY, value: /secrets/tls/tls.key}
      containers:
        - name: weft
          image: weft
          imagePullPolicy: IfNotPresent
          env: *environment
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            timeoutSeconds: 10
          resources:
            requests: {cpu: "2", memory: 2Gi}
          securityContext: *confined
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: token, mountPath: /secrets/token, readOnly: true}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: token, secret: {secretName: weft-token}}
        - {name: tls, secret: {secretName: weft-tls}}
