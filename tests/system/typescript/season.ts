// Plays a season through the generated client, and then reads it as docs/game-clients.md does.
import createClient from "openapi-fetch";
import { myRank } from "./example.js";
import type { paths } from "./rankbook.js";

function must<T>(reply: { data?: T; error?: unknown }): T {
  if (reply.data === undefined) throw new Error(JSON.stringify(reply.error));
  return reply.data;
}

export async function play(baseUrl: string, key: string, season_id: string) {
  const backend = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
  const params = { path: { season_id } };
  must(await backend.POST("/internal/v1/seasons", { body: { season_id, test: true } }));
  const results = [
    { event_id: "m1", player_id: "zed", score: 9 },
    { event_id: "m1", player_id: "Zoë #1", score: 7 },
  ];
  must(await backend.POST("/internal/v1/seasons/{season_id}/scores:batchApply", { params, body: { results } }));
  const body = { player_id: "Zoë #1", seasons: [season_id] };
  const { token } = must(await backend.POST("/internal/v1/player-tokens", { body }));

  let scores: (number | null)[] = [];
  while (!scores.length) {
    const query = { min_version: 1, limit: 10 };
    const top = must(await backend.GET("/v1/seasons/{season_id}/leaderboard/top", { params: { ...params, query } }));
    scores = top.members.map((member) => member.score ?? null);
  }
  const rank: number | null = await myRank(baseUrl, token, season_id, "Zoë #1");
  const wrong = await backend.POST("/internal/v1/seasons/{season_id}/scores:apply", {
    params,
    // @ts-expect-error The types are exact enough to refuse a score that is not a number.
    body: { event_id: "m2", player_id: "zed", score: "high" },
  });
  const deleted = await backend.DELETE("/internal/v1/seasons/{season_id}", { params });
  return { scores, rank, refusal: wrong.error?.code, deleted: deleted.response.status };
}
