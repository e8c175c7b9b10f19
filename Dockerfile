FROM python:3.11-slim
COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir -c /src/requirements.txt "/src[s3]" \
    && rm -r /src \
    && useradd --create-home speechlab \
    && install --directory --owner speechlab --mode 700 /data
USER speechlab
# The pretrained model is downloaded into the volume, so that every container shares it and keeps it.
ENV SPEECHLAB_DATA=/data HF_HOME=/data/huggingface NUMBA_CACHE_DIR=/home/speechlab/kernels
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["speechlab"]
CMD ["serve", "--host", "0.0.0.0"]
