import json

from openai import OpenAI
from scenario import AGENT, ASKS, GOES_ON, OPENAI, SCHEMA, TELLS, check, weather

client = OpenAI(**OPENAI)
tools = [{"type": "function", "name": "weather", "parameters": SCHEMA}]

client.responses.create(model=AGENT, input=TELLS)

with client.responses.stream(model=AGENT, input=ASKS, tools=tools) as stream:
    called = stream.get_final_response()
[call] = [item for item in called.output if item.type == "function_call"]
result = {"type": "function_call_output", "call_id": call.call_id, "output": weather(**json.loads(call.arguments))}
with client.responses.stream(model=AGENT, input=[result], tools=tools, previous_response_id=called.id) as stream:
    streamed = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
    answered = stream.get_final_response()
last = client.responses.create(model=AGENT, input=GOES_ON, previous_response_id=answered.id)

type(last).model_validate(last.to_dict())
check(streamed, last.output_text)
