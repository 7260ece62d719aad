# One server with a volume for its data and another for its backups.
# docs/operations.md says how to make the two secrets.
apiVersion: v1
kind: Service
metadata:
  name: weft
spec:
  selector: {app: weft}
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 8080}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: weft-backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weft
spec:
  serviceName: weft
  replicas: 1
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
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: weft
          image: weft
          imagePullPolicy: IfNotPresent
          env:
            - {name: WEFT_TOKEN_FILE, value: /secrets/token/token}
            - {name: WEFT_TLS_CERT, value: /secrets/tls/tls.crt}
            - {name: WEFT_TLS_KEY, value: /secrets/tls/tls.key}
            - {name: WEFT_BACKUP_DIR, value: /backups}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: backups, mountPath: /backups}
            - {name: scratch, mountPath: /tmp}
            - {name: token, mountPath: /secrets/token, readOnly: true}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
      volumes:
        - {name: backups, persistentVolumeClaim: {claimName: weft-backups}}
        - {name: scratch, emptyDir: {}}
        - {name: token, secret: {secretName: weft-token}}
        - {name: tls, secret: {secretName: weft-tls}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
