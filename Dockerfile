FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w -X main.stampedVersion=$VERSION" -o /out/usr/local/bin/bridge ./cmd/bridge
# `bridge check` tries scripts in a temporary folder. Group 0 may write the data,
# for platforms that pick the uid themselves.
RUN install -d -m 1777 /out/tmp && install -d -m 775 -o 65532 -g 0 /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
USER 65532:65532

# Messages are served on loopback only, which suits a sidecar. To publish the
# ports, set BRIDGE_MQ_ADDR=0.0.0.0:1414, BRIDGE_HTTP_ADDR=0.0.0.0:9080, a password,
# and a certificate in BRIDGE_TLS_CERT and BRIDGE_TLS_KEY.
# As in IBM's image, scripts go in /etc/mqm, the name in MQ_QMGR_NAME, and the
# passwords in /run/secrets/mqAdminPassword and /run/secrets/mqAppPassword.
ENV PATH=/usr/local/bin \
    BRIDGE_DATA_DIR=/data \
    BRIDGE_METRICS_ADDR=0.0.0.0:9157
VOLUME /data
EXPOSE 1414 9080 9157

HEALTHCHECK --interval=10s --timeout=6s --start-period=60s CMD ["bridge", "health"]
ENTRYPOINT ["bridge"]
CMD ["serve"]
