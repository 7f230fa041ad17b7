# From the repository's root: docker build -f infra/deploy/Dockerfile -t bodkin .
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY api api
COPY client client
COPY console console
COPY engine engine
COPY infra infra
COPY openapi openapi
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN install -d -o node -g node /data
ENV NODE_ENV=production BODKIN_HOST=0.0.0.0 BODKIN_STORE=/data
# The image's "node" user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8787
ENTRYPOINT ["node", "dist/infra/node/cli.js"]
CMD ["serve"]
