from langchain_core.messages import AIMessageChunk
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from scenario import AGENT, ASKS, GOES_ON, OPENAI, TELLS, check, weather

model = ChatOpenAI(model=AGENT, **OPENAI).bind_tools([weather])
builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode([weather]))
builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
graph = builder.compile(checkpointer=InMemorySaver())
first, second = ({"configurable": {"thread_id": name}} for name in "12")

graph.invoke({"messages": [TELLS]}, first)

pieces = [piece for piece, _ in graph.stream({"messages": [ASKS]}, second, stream_mode="messages")]
streamed = "".join(piece.content for piece in pieces if isinstance(piece, AIMessageChunk))
check(streamed, graph.invoke({"messages": [GOES_ON]}, second)["messages"][-1].content)
