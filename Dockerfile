FROM python:3.11-slim

# numba must be able to write here: it compiles again on a processor unlike the builder's.
ENV PATH=/opt/texsim/bin:$PATH \
    HF_HOME=/var/cache/texsim/networks \
    NUMBA_CACHE_DIR=/var/cache/texsim \
    TEXSIM_DATA=/data

RUN useradd --create-home --uid 10001 texsim \
    && install --directory --owner texsim --mode 700 /data /originals /var/cache/texsim

COPY . /src
RUN python -m venv /opt/texsim \
    && pip install --no-cache-dir --constraint /src/constraints.txt '/src[cluster]'

USER texsim
WORKDIR /home/texsim
# This also fetches the networks' weights, so a container needs no way out to the model hub.
RUN texsim compile

# Beyond loopback, the server refuses to start until TEXSIM_WRITE_KEYS is set.
ENV TEXSIM_LISTEN=0.0.0.0:50051 \
    TEXSIM_HTTP=0.0.0.0:8080
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --start-period=2m CMD ["texsim", "health", "--server", "localhost:50051"]
ENTRYPOINT ["texsim"]
CMD ["serve"]
