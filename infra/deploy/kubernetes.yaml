# Replicas over one bucket. Set the image and BODKIN_STORE, and make the Secret as docs/deployment.md shows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bodkin
spec:
  replicas: 3
  selector:
    matchLabels: { app: bodkin }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: bodkin }
    spec:
      automountServiceAccountToken: false
      # A Service named bodkin would otherwise set BODKIN_PORT to a URL.
      enableServiceLinks: false
      # The pause before SIGTERM, and then the 25 seconds of --drain.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: bodkin
          image: registry.example.com/bodkin:0.3.0
          ports:
            - { name: http, containerPort: 8787 }
          envFrom:
            - secretRef: { name: bodkin }
          env:
            - { name: BODKIN_STORE, value: "s3://my-bucket/bodkin" }
            - { name: AWS_REGION, value: us-east-1 }
            - name: BODKIN_THREADS
              valueFrom:
                resourceFieldRef: { resource: requests.cpu }
          # Bodkin takes half of the memory limit for columns and queries.
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 4Gi }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Lets the Service stop sending requests first.
            preStop:
              exec: { command: [sleep, "5"] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: uploads, mountPath: /tmp }
      volumes:
        - { name: uploads, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: bodkin
spec:
  selector: { app: bodkin }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bodkin
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: bodkin }
