FROM python:3.11-slim-bookworm AS build
# gdstk and mat-io have no wheels for arm64, so pip compiles them there.
RUN apt-get update && apt-get install -y --no-install-recommends g++ libqhull-dev zlib1g-dev
WORKDIR /source
RUN python -m venv /opt/lightloom
ENV PATH=/opt/lightloom/bin:$PATH PIP_NO_CACHE_DIR=1
COPY constraints.txt .
# The CPU build of torch is several GB smaller than the default one.
RUN pip install --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu --no-deps torch
COPY . .
RUN pip install --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends libqhull-r8.0 \
    && rm -r /var/lib/apt/lists
RUN useradd --uid 10001 --create-home lightloom && install -d -o lightloom /data
COPY --from=build /opt/lightloom /opt/lightloom
ENV PATH=/opt/lightloom/bin:$PATH LIGHTLOOM_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["lightloom", "serve", "--host", "0.0.0.0"]
