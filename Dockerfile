FROM node:20-bookworm-slim AS manifest
WORKDIR /opt/slipway
COPY package.json package-lock.json .npmrc ./

FROM manifest AS build
RUN npm ci --include=dev --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY apps apps
COPY libs libs
COPY migrations migrations
RUN npm run build

FROM manifest AS dependencies
RUN npm ci --omit=dev --ignore-scripts

FROM node:20-bookworm-slim
WORKDIR /opt/slipway
ENV NODE_ENV=production
COPY package.json LICENSE ./
COPY --from=dependencies /opt/slipway/node_modules node_modules
COPY --from=build /opt/slipway/dist dist
RUN chmod +x dist/apps/cli/src/main.js && ln -s /opt/slipway/dist/apps/cli/src/main.js /usr/local/bin/slipway
# By number, since runAsNonRoot cannot check a name.
USER 1000:1000
EXPOSE 3000 8080 8081
ENTRYPOINT ["slipway"]
CMD ["--help"]
