import asyncio

from openai import AsyncOpenAI
from scenario import AGENT, ASKS, GOES_ON, OPENAI, TELLS, check, weather

from agents import Agent, Runner, SQLiteSession, function_tool, set_default_openai_client


async def main():
    set_default_openai_client(AsyncOpenAI(**OPENAI), use_for_tracing=False)
    agent = Agent(name="Helper", instructions="Be brief.", model=AGENT, tools=[function_tool(weather)])

    await Runner.run(agent, TELLS)

    session = SQLiteSession("second")
    events = [
        event.data
        async for event in Runner.run_streamed(agent, ASKS, session=session).stream_events()
        if event.type == "raw_response_event"
    ]
    streamed = "".join(event.delta for event in events if event.type == "response.output_text.delta")
    check(streamed, (await Runner.run(agent, GOES_ON, session=session)).final_output)


asyncio.run(main())
