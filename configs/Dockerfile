# One image for masters, workers, drivers and executor pods. From the root of the checkout:
#   docker build -f configs/Dockerfile -t minispark .
# A driver outside the image must have the same minor version of Python.
ARG PYTHON_VERSION=3.12

FROM python:${PYTHON_VERSION}-slim AS build
ARG EXTRAS=kubernetes,pandas
COPY . /src
RUN python -m venv /opt/minispark
RUN /opt/minispark/bin/pip install --no-cache-dir --constraint /src/constraints.txt "/src[${EXTRAS}]"

FROM python:${PYTHON_VERSION}-slim
COPY --from=build /opt/minispark /opt/minispark
COPY examples /opt/minispark/examples
ENV PATH=/opt/minispark/bin:$PATH
RUN useradd --uid 10001 --user-group --create-home minispark \
    && install -d -m 700 -o minispark -g minispark /home/minispark/.minispark
# A number, so that Kubernetes can see that it is not root.
USER 10001
WORKDIR /home/minispark
CMD ["minispark-submit", "--help"]
