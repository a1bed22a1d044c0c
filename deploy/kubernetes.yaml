# A cluster of relays, one on each machine. docs/cluster.md tells what to change and which secret to make.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickwire
spec:
  replicas: 3
  # A pod holds its machine's ports, so the old one goes first. The others take its rooms.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: tickwire}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tickwire}
    spec:
      # Longer than --drain-timeout-s.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: relay
          image: tickwire
          imagePullPolicy: IfNotPresent
          args:
            - --udp=0.0.0.0:7777
            - --tcp=0.0.0.0:3010
            - --metrics=0.0.0.0:9100
            - --advertise=$(HOST_IP)
            - --etcd=https://etcd-0.etcd:2379,https://etcd-1.etcd:2379,https://etcd-2.etcd:2379
            - --etcd-ca-file=/secrets/etcd-ca.pem
            - --etcd-cert-file=/secrets/etcd-client.pem
            - --etcd-key-file=/secrets/etcd-client.key
            - --private-key-file=/secrets/relay.key
            - --token-key-file=/secrets/token.key
            - --json
          env:
            # Players must reach this address.
            - name: HOST_IP
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
          ports:
            - {name: udp, protocol: UDP, containerPort: 7777, hostPort: 7777}
            - {name: tcp, protocol: TCP, containerPort: 3010, hostPort: 3010}
            - {name: metrics, protocol: TCP, containerPort: 9100}
          livenessProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 5
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
            periodSeconds: 2
          # No limit on the CPU, since throttling would delay ticks.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: tickwire, defaultMode: 0440}
---
# The address that games are given.
apiVersion: v1
kind: Service
metadata:
  name: tickwire
spec:
  type: LoadBalancer
  # The relay's limits go by the player's own address.
  externalTrafficPolicy: Local
  # Without etcd no node is ready, and each must still serve its rooms and tell newcomers why not.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tickwire}
  ports:
    - {name: udp, protocol: UDP, port: 7777}
    - {name: tcp, protocol: TCP, port: 3010}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tickwire
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tickwire}
