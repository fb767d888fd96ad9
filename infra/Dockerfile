FROM node:24-bookworm AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

# The full image, since built apps use its compilers and git.
FROM node:24-bookworm
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap chromium fonts-liberation fonts-noto-color-emoji python3-venv sqlite3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /source /opt/autobuild
USER node
ENTRYPOINT ["node", "/opt/autobuild/dist/cli/main.js"]
CMD ["serve"]
