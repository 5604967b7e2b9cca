apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata:
  name: orders
spec:
  class: MQSourceConnector
  tasksMax: 2
  config:
    topic: orders
    mq.queue.manager: QM1
    mq.queue: ORDERS.COPY
    mq.record.builder: com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder
    mq.message.body.jms: true
    value.converter: org.apache.kafka.connect.storage.StringConverter
