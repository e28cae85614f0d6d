# Untested: no Docker engine was available to build or run it. See docs/deploy.md.
FROM node:22-trixie-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-trixie-slim
# Add the toolchains that your projects' commands and checks need.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data /workspace
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/bin.js /usr/local/bin/reeve
ENV REEVE_HOME=/data
USER node
WORKDIR /workspace
VOLUME /data
EXPOSE 7338
ENTRYPOINT ["reeve"]
CMD ["serve", "--host", "0.0.0.0"]
