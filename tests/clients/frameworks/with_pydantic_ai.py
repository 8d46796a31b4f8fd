import asyncio
import os

from pydantic_ai import Agent
from scenario import AGENT, ASKS, GOES_ON, KEY, TELLS, URL, USER, check, weather

os.environ.update(OPENAI_BASE_URL=f"{URL}/openai/v1", OPENAI_API_KEY=KEY)


async def main():
    agent = Agent(f"openai:{AGENT}", system_prompt="Be brief.", tools=[weather], model_settings={"openai_user": USER})

    await agent.run(TELLS)

    async with agent.run_stream(ASKS) as run:
        streamed = "".join([piece async for piece in run.stream_text(delta=True)])
    check(streamed, (await agent.run(GOES_ON, message_history=run.all_messages())).output)


asyncio.run(main())
