"""The Agents SDK calls the provider itself, and keeps its history in Recallery."""

import asyncio

from agents.run_config import CallModelData, ModelInputData
from openai import AsyncOpenAI
from recallery_client import AsyncRecallery
from recallery_client.openai_agents import RecallerySession
from scenario import AGENT, ASKS, GOES_ON, PROVIDER, TELLS, USER, check, weather

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool


async def main():
    model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=PROVIDER, api_key="none"))
    agent = Agent(name="Helper", model=model, tools=[function_tool(weather)])
    async with AsyncRecallery(agent=AGENT) as client:
        first, second, third = (RecallerySession(client, name, user=USER) for name in "123")
        using = {"session": second, "run_config": RunConfig(call_model_input_filter=second.add_memory)}

        await Runner.run(agent, TELLS, session=first)
        events = [
            event.data
            async for event in Runner.run_streamed(agent, ASKS, **using).stream_events()
            if event.type == "raw_response_event"
        ]
        streamed = "".join(event.delta for event in events if event.type == "response.output_text.delta")
        check(streamed, (await Runner.run(agent, GOES_ON, **using)).final_output)

        asked = ModelInputData([{"role": "user", "content": "My dog is called Rex."}], None)
        await first.add_items(asked.input)
        assert str((await first.add_memory(CallModelData(asked, agent, None))).input).count("Rex") == 1
        handed_over = ModelInputData([{"role": "assistant", "content": f"So far: {GOES_ON}"}], None)
        assert "peanuts" in str((await second.add_memory(CallModelData(handed_over, agent, None))).input[0])

        items = await second.get_items()
        assert (len(items), await second.get_items(2), await second.get_items(0)) == (6, items[-2:], [])
        await third.add_items(items[:3])
        assert [await third.pop_item() for _ in range(4)] == [*items[2::-1], None]
        await client.forget(user=USER, session="3")
        await first.clear_session()
        assert (await first.get_items(), bool(await client.recall("peanuts", user=USER, session="1"))) == ([], True)


asyncio.run(main())
