from anthropic import Anthropic
from scenario import AGENT, ASKS, GOES_ON, KEY, SCHEMA, TELLS, URL, USER, check, weather

client = Anthropic(base_url=f"{URL}/anthropic", api_key=KEY)
common = {"model": AGENT, "max_tokens": 500, "metadata": {"user_id": USER}}
tools = [{"name": "weather", "input_schema": SCHEMA}]

client.messages.create(**common, messages=[{"role": "user", "content": TELLS}])

history = [{"role": "user", "content": ASKS}]
with client.messages.stream(**common, messages=history, tools=tools) as stream:
    called = stream.get_final_message()
[call] = [block for block in called.content if block.type == "tool_use"]
result = {"type": "tool_result", "tool_use_id": call.id, "content": weather(**call.input)}
history += [{"role": "assistant", "content": called.content}, {"role": "user", "content": [result]}]
with client.messages.stream(**common, messages=history, tools=tools) as stream:
    streamed = "".join(stream.text_stream)
history += [{"role": "assistant", "content": streamed}, {"role": "user", "content": GOES_ON}]
last = client.messages.create(**common, messages=history)

type(last).model_validate(last.to_dict())
assert (called.stop_reason, called.usage.input_tokens) == ("tool_use", 70)
check(streamed, last.content[0].text)
